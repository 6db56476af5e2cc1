#!/bin/sh
# Older versions of AppArmor cannot parse the profile, and do not need it.
set -e
if [ -e /etc/apparmor.d/abi/4.0 ]; then
	ln -sf /usr/share/skillmoat/apparmor/skillmoat /etc/apparmor.d/skillmoat
	if aa-enabled --quiet 2>/dev/null; then
		apparmor_parser -r /etc/apparmor.d/skillmoat || true
	fi
fi
