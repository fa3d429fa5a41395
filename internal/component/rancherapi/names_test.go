package rancherapi

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHasClusterTellsAFreeNameFromAMissingRancher(t *testing.T) {
	ask := func(answer string) (bool, error) {
		return serve(t, static(objects{"clusters": answer})).WithoutRetries().HasCluster(t.Context(), "apps")
	}
	for answer, want := range map[string]bool{`{"items": [{"metadata": {"name": "apps"}}]}`: true, `{"items": []}`: false} {
		taken, err := ask(answer)
		require.NoError(t, err)
		assert.Equal(t, want, taken)
	}
	_, err := ask("404")
	assert.Error(t, err)
}
