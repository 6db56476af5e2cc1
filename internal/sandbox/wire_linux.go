package sandbox

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// topic says what a message between the supervisor and the first process is about.
type topic uint8

const (
	// Requests, each of which gets a reply unless noted.
	build topic = iota
	start
	listen
	addCover
	count
	signalCommand // no reply
	signalGroup   // no reply
	killAll       // no reply

	reply
	// Events.
	tracing
	stopped
	exited
	emptied
)

type message struct {
	Topic   topic
	Spec    *Spec          `json:",omitempty"`
	Command *Command       `json:",omitempty"`
	Cover   *Cover         `json:",omitempty"`
	Census  *Census        `json:",omitempty"`
	Address netip.AddrPort `json:",omitzero"`
	// Number is a signal, an exit code or a socket type.
	Number int    `json:",omitempty"`
	Error  string `json:",omitempty"`

	descriptors []int
}

// mostDescriptors is the kernel's limit for one message.
const mostDescriptors = 253

// wire carries messages with file descriptors: a length, to which the descriptors are attached, and then JSON.
type wire struct {
	*os.File
	sending sync.Mutex
}

func (w *wire) send(m message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var rights []byte
	if len(m.descriptors) > 0 {
		rights = unix.UnixRights(m.descriptors...)
	}
	w.sending.Lock()
	defer w.sending.Unlock()
	frame, sent := append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...), 0
	if err := retry(func() (err error) {
		sent, err = unix.SendmsgN(int(w.Fd()), frame, rights, nil, unix.MSG_NOSIGNAL)
		return err
	}); err != nil || sent == len(frame) {
		return err
	}
	_, err = w.Write(frame[sent:])
	return err
}

func (w *wire) receive() (m message, err error) {
	header, rights := make([]byte, 4), make([]byte, unix.CmsgSpace(4*mostDescriptors))
	var n, rightsLength int
	if err := retry(func() (err error) {
		n, rightsLength, _, _, err = unix.Recvmsg(int(w.Fd()), header, rights, unix.MSG_CMSG_CLOEXEC|unix.MSG_WAITALL)
		return err
	}); err != nil {
		return m, err
	} else if n < len(header) {
		return m, io.EOF
	}
	if controls, _ := unix.ParseSocketControlMessage(rights[:rightsLength]); len(controls) > 0 {
		m.descriptors, _ = unix.ParseUnixRights(&controls[0]) // the other end sends nothing else
	}
	body := make([]byte, binary.LittleEndian.Uint32(header))
	if _, err := io.ReadFull(w, body); err != nil {
		return m, err
	}
	return m, json.Unmarshal(body, &m)
}

func retry(call func() error) error {
	for {
		if err := call(); err != unix.EINTR { //nolint:errorlint // system calls return bare numbers
			return err
		}
	}
}

func closeAll(descriptors []int) {
	for _, descriptor := range descriptors {
		_ = unix.Close(descriptor)
	}
}
