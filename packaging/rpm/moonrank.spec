# packaging/portable/make-packages.sh builds and installs moonrank, and this file packs the result.
%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none
# Every release of rpm since RHEL 8 can unpack this.
%global _binary_payload w6.xzdio
%global _binary_filedigest_algorithm 8

Name: moonrank
Version: %{moonrank_version}
Release: 1
Summary: Job priorities for Slurm, with site policies in Lua
Group: Applications/System
License: MIT AND LGPL-2.1-or-later AND ISC AND Zlib AND blessing
Packager: The moonrank authors
%include %{_sourcedir}/bundled.inc

%description
moonrank decides which waiting batch job goes next, and shows why.
This package has the command, the daemon and the means to build the Slurm
plugin. It needs no library but glibc.

%install
cp -a %{_sourcedir}/rpm-root/. %{buildroot}
cd %{buildroot}/usr
# The C library is for developers, who have the archive. RPM's rules would want two more packages.
rm -r include lib64/libmoonrank* lib64/cmake lib64/pkgconfig
sed -i '1{/^#!/d}' share/moonrank/examples/*.py

%post
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || :
fi

%preun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    for unit in /usr/lib/systemd/system/moonrank*.service; do
        systemctl disable --now "$(basename "$unit")" || :
    done
fi

%files
%dir /etc/moonrank
%config(noreplace) /etc/moonrank/*
%config(noreplace) /etc/default/moonrank*
/usr/bin/moonrank*
/usr/lib/systemd/system/moonrank*
/usr/lib64/moonrank
/usr/share/bash-completion/completions/moonrank
/usr/share/moonrank
%doc /usr/share/doc/moonrank
%doc /usr/share/man/man1/moonrank*
%license /usr/share/licenses/moonrank

%changelog
* Tue Dec 29 2026 The moonrank authors - %{moonrank_version}-1
- The project's history is in its Git repository.
