#!/bin/sh
set -e
if [ "$1" != upgrade ] && [ -L /etc/apparmor.d/skillmoat ]; then
	rm /etc/apparmor.d/skillmoat
fi
