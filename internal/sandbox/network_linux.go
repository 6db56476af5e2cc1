package sandbox

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// raiseNetwork makes every address the sandbox's own. It has no other interface, so a packet
// reaches a socket that the supervisor holds, or nothing.
func raiseNetwork() error {
	const loopback = 1
	if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: loopback}}); err != nil {
		return fmt.Errorf("raising the loopback: %w", err)
	}
	everything := func(length int) *netlink.Route {
		return &netlink.Route{LinkIndex: loopback, Table: unix.RT_TABLE_LOCAL, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST,
			Dst: &net.IPNet{IP: make(net.IP, length), Mask: make(net.IPMask, length)}}
	}
	_ = netlink.RouteAdd(everything(net.IPv6len)) // the kernel may lack IPv6
	if err := netlink.RouteAdd(everything(net.IPv4len)); err != nil {
		return fmt.Errorf("routing to the loopback: %w", err)
	}
	return nil
}

func bind(address netip.AddrPort, kind int) ([]int, error) {
	family, local := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())})
	if address.Addr().Is4() {
		family, local = unix.AF_INET, &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	socket, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(unix.SetsockoptInt(socket, unix.SOL_IP, unix.IP_FREEBIND, 1), unix.Bind(socket, local))
	if err == nil && kind == unix.SOCK_STREAM {
		err = unix.Listen(socket, unix.SOMAXCONN)
	}
	return []int{socket}, err
}

// Listen accepts the sandbox's connections to an address.
func (s *Sandbox) Listen(address netip.AddrPort) (net.Listener, error) {
	return socketIn(s, address, unix.SOCK_STREAM, net.FileListener)
}

// ListenPacket receives the sandbox's datagrams to an address.
func (s *Sandbox) ListenPacket(address netip.AddrPort) (net.PacketConn, error) {
	return socketIn(s, address, unix.SOCK_DGRAM, net.FilePacketConn)
}

func socketIn[T any](s *Sandbox, address netip.AddrPort, kind int, adopt func(*os.File) (T, error)) (none T, err error) {
	answer, err := s.ask(message{Topic: listen, Address: address, Number: kind})
	if err != nil {
		return none, fmt.Errorf("listening on %s in the sandbox: %w", address, err)
	}
	file := os.NewFile(uintptr(answer.descriptors[0]), address.String())
	defer file.Close()
	return adopt(file)
}
