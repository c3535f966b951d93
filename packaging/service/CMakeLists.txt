# These go outside any prefix and need the user that the .deb makes, so only the .deb has them.
set(only_in_deb COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES bailiff.service DESTINATION /lib/systemd/system ${only_in_deb})
install(FILES 90-bailiff.preset DESTINATION /lib/systemd/system-preset ${only_in_deb})
install(FILES bailiff.yaml DESTINATION /etc/bailiff ${only_in_deb})
install(FILES server.env DESTINATION /etc/bailiff PERMISSIONS OWNER_READ OWNER_WRITE ${only_in_deb})
