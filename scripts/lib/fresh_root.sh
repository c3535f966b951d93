# shellcheck shell=bash
# Makes a fresh Debian in a folder, and runs commands in it. Source common.sh first.
#
# Each command gets namespaces of its own, so no mount and no process outlasts it.

fresh_suite=bookworm
fresh_cache=${XDG_CACHE_HOME:-$HOME/.cache}/bailiff

# Prints the first of this machine's apt sources that is Debian 12, or nothing, which means debootstrap's own choice.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $fresh_suite" 'Component: main' | sed -n 1p
}

# apt_proxy SCHEME: prints the proxy that apt uses here, if any.
apt_proxy() {
  local variable=$1_proxy proxy
  proxy=$(apt-config dump --format '%v%n' "Acquire::$1::Proxy" | sed -n 1p)
  proxy=${proxy:-${!variable:-}}
  echo "${proxy#DIRECT}"
}

# make_root FOLDER [SUITE]
make_root() {
  local suite=${2:-$fresh_suite} mirror base scheme
  ((EUID == 0)) || { echo "A fresh root needs root. Run this through sudo." >&2; exit 1; }
  install_missing debootstrap git
  [[ -n $(debian_mirror) ]] || apt-get -qq update
  mirror=$(debian_mirror)
  base=$fresh_cache/root-$suite-$(sha256sum <<<"$mirror" | cut -c1-12).tar

  if [[ -e $base ]]; then
    mkdir "$1"
    tar --extract --numeric-owner --file "$base" --directory "$1"
  else
    echo "Making $base" >&2
    http_proxy=$(apt_proxy http) https_proxy=$(apt_proxy https) \
      unshare --mount debootstrap --variant=minbase "$suite" "$1" ${mirror:+"$mirror"} >"$1.log" ||
      { tail "$1.log" >&2; exit 1; }
    rm "$1"/var/cache/apt/archives/*.deb
    mkdir -p "$fresh_cache"
    tar --create --numeric-owner --file "$base.$$" --directory "$1" .
    mv "$base.$$" "$base"
  fi

  # It shares this machine's network, and so its way to the mirror.
  cp --dereference --remove-destination /etc/hosts /etc/resolv.conf "$1/etc"
  for scheme in http https; do
    echo "Acquire::$scheme::Proxy \"$(apt_proxy "$scheme")\";"
  done >"$1/etc/apt/apt.conf.d/90proxy"
  # It is thrown away, so dpkg need not wait for the disk.
  echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/unsafe-io"
}

# become_root FOLDER COMMAND...: only for the first process of new mount and pid namespaces.
become_root() {
  local device
  mount --bind "$1" "$1"
  cd "$1" || exit
  mount -t proc proc proc
  # The kernel's settings belong to this machine.
  mount --bind -o ro proc/sys proc/sys
  mount -t sysfs -o ro sysfs sys
  mount -t tmpfs -o mode=755 tmpfs run
  mount -t tmpfs -o mode=755 tmpfs dev
  for device in full null random tty urandom zero; do cp -a "/dev/$device" dev; done
  mkdir dev/pts dev/shm
  mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
  mount -t tmpfs tmpfs dev/shm
  ln -s pts/ptmx dev/ptmx
  ln -s /proc/self/fd dev/fd
  ln -s fd/0 dev/stdin
  ln -s fd/1 dev/stdout
  ln -s fd/2 dev/stderr
  # In a mere chroot, nothing can make a mount namespace of its own, as `ip netns` and systemd do.
  pivot_root . mnt
  hash -r
  umount --lazy /mnt
  cd /root || exit
  exec env -i HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:2}"
}

# in_root FOLDER COMMAND...
in_root() {
  # The shell stays as the first process, to reap orphans.
  unshare --mount --pid --ipc --uts --kill-child \
    bash -ec "$(declare -f become_root)"'; become_root "$@"' bash "$1" bash -c '"$@"; exit' bash "${@:2}"
}

# boot_root FOLDER COMMAND...: boots the systemd that is installed there, with no network but loopback, runs the
# command once it is up, and shuts down.
boot_root() {
  local groups group status=0
  groups=$(findmnt --noheadings --first-only --types cgroup2 --output TARGET) ||
    { echo "Booting needs the cgroup2 file system, which is not mounted here." >&2; exit 1; }
  cat >"$1/etc/systemd/system/trial.service" <<END
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=exit
FailureAction=exit

[Service]
Type=oneshot
ExecStart=${*:2}
TimeoutStartSec=10min
StandardOutput=truncate:/var/log/trial
END
  # systemd takes over the control group that it starts in, so it gets an empty one below ours.
  group=$(mktemp -d "$groups$(sed -n 's/^0:://p' /proc/self/cgroup)/bailiff-fresh-XXXXXX")
  chmod 755 "$group"
  (
    echo "$BASHPID" >"$group/cgroup.procs"
    exec unshare --mount --pid --ipc --uts --net --cgroup --kill-child \
      bash -ec "$(declare -f become_root)"'; become_root "$@"' bash "$1" container=other sh -ec '
        mount -t cgroup2 cgroup2 /sys/fs/cgroup
        exec setpriv --bounding-set -audit_control,-audit_read,-sys_module,-sys_rawio,-sys_time,-syslog \
          /lib/systemd/systemd --unit trial.service'
  ) </dev/null || status=$?
  find "$group" -depth -type d -delete
  cat "$1/var/log/trial"
  return "$status"
}
