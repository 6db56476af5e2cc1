package confine

import (
	"cmp"
	"errors"
	"os"
	"syscall"

	"golang.org/x/term"

	"github.com/skillmoat/skillmoat/internal/egress"
	"github.com/skillmoat/skillmoat/internal/sandbox"
)

// Run runs the command in its sandbox, and returns its exit code.
func Run(r *Request) (code int, err error) {
	if err := r.findProject(); err != nil {
		return 0, err
	}
	account := Account{Name: cmp.Or(r.getenv("USER"), "user"), User: os.Geteuid(), Group: os.Getegid()}
	// Root acts as the project's owner, so that the files it makes there are theirs.
	if info, err := os.Stat(r.Project); err == nil && account.User == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		account.User, account.Group = int(owner.Uid), int(owner.Gid)
	}
	var box *sandbox.Sandbox
	opened := make(chan error)
	go func() {
		var err error
		box, err = sandbox.Open(account.User, account.Group)
		opened <- err
	}()
	p, planErr := newPlan(r, account)
	if p.Reservation != nil {
		defer p.Reservation.Release()
	}
	if err := <-opened; err != nil {
		return 0, err
	}
	if planErr != nil {
		box.Close()
		return 0, planErr
	}
	record := &refusals{plan: p, seen: map[string]bool{}, holdsBack: term.IsTerminal(int(r.Streams[0].Fd())) && term.IsTerminal(int(r.Streams[1].Fd()))}
	p.proxy.Refused = record.ofHost
	gateway := &egress.Gateway{Network: box, Peer: p.proxy}
	code, err = p.attend(box, gateway)
	gateway.Close()
	box.Close()
	return code, errors.Join(err, record.finish())
}

func (p *plan) attend(box *sandbox.Sandbox, gateway *egress.Gateway) (int, error) {
	if p.certificates != nil {
		p.variables = append(p.variables, Trust(p.Spec, p.certificates)...)
	}
	if err := box.Build(p.Spec, func(call sandbox.Call) bool { Connect(gateway, call); return false }); err != nil {
		return 0, err
	}
	if err := Listen(gateway, p.proxy.Grants); err != nil {
		return 0, err
	}
	code, err := box.Attend(sandbox.Command{Arguments: p.Command, Environment: p.variables, Folder: p.Folder, Streams: p.Streams})
	if err != nil || p.outputs == nil {
		return code, err
	}
	inside, err := box.Files()
	if err != nil {
		return code, err
	}
	defer inside.Close()
	for _, path := range p.outputs {
		err = errors.Join(err, deliver(inside, path, p.home))
	}
	return code, err
}
