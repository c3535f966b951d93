bailiff_layer(cluster ACTORS
  SOURCES deputy.cpp frame_codec.cpp membership.cpp node.cpp reception.cpp steward.cpp
  PUBLIC bailiff_api bailiff_supervisors)

bailiff_layer(wires
  SOURCES basp_screen.cpp caf_node.cpp certificates.cpp tls_network.cpp tls_wire.cpp
  PUBLIC bailiff_api
  PRIVATE bailiff_cluster CAF::io OpenSSL::SSL)
