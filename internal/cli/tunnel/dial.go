package tunnel

import (
	"context"
	"errors"
	"net"
	"time"
)

// Dial connects this process to a host and port, by the route that the proxy of [Tunnel.Run] would take. It returns soon after
// the context ends, even if the login to the bastion goes on. Call [Tunnel.Close] afterwards.
func (t *Tunnel) Dial(ctx context.Context, address string) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	done, abandoned := make(chan result), make(chan struct{})
	defer close(abandoned)
	go func() {
		conn, err := t.dial(ctx, address)
		select {
		case done <- result{conn, err}:
		case <-abandoned:
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case r := <-done:
		return r.conn, r.err
	case <-ctx.Done():
	}
	// Most attempts end with the context, and say better why.
	select {
	case r := <-done:
		return r.conn, r.err
	case <-time.After(200 * time.Millisecond):
		return nil, errors.New("the bastion has not answered in time")
	}
}

// DialWithoutBastion connects as the user's own proxy settings say.
func (t *Tunnel) DialWithoutBastion(ctx context.Context, address string) (net.Conn, error) {
	return t.userProxy.dial(ctx, address)
}

// Close ends the connections of [Tunnel.Dial].
func (t *Tunnel) Close() { t.close() }
