package tunnel

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestDialGivesUpOnASilentBastionWhenAsked(t *testing.T) {
	f := newFixture(t)
	f.publish()
	f.tunnel.dialBastion = func(ctx context.Context, _, _ string) (net.Conn, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := f.tunnel.Dial(ctx, rancher)
	require.EqualError(t, err, "the bastion has not answered in time")
	f.tunnel.Close()
}
