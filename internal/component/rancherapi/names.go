package rancherapi

import (
	"context"
	"net/url"
)

// HasCluster reports whether Rancher has a cluster of that name, also one that it is deleting.
func (c *Client) HasCluster(ctx context.Context, name string) (bool, error) {
	found, err := read[struct{ Items []struct{} }](ctx, c, clusters, "?fieldSelector="+url.QueryEscape("metadata.name="+name))
	return len(found.Items) > 0, err
}
