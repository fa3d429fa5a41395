// Package rancherapi calls Rancher for what the rancher2 plugin cannot tell or do, and for `paddock status`. Only
// [Client.SyncBundle] and [Client.MoveNamespace] change anything.
package rancherapi

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// The errors for HTTP 404, 403 and 401, which callers handle specially.
var (
	ErrNotFound     = errors.New("not found")
	ErrForbidden    = errors.New("forbidden")
	ErrUnauthorized = errors.New("401 Unauthorized")
)

// resource identifies a Kubernetes resource type by its API group, version and plural name.
type resource struct{ groupVersion, plural string }

func (r resource) path() string {
	return "/k8s/clusters/local/apis/" + r.groupVersion + "/namespaces/fleet-default/" + r.plural
}

// metadata is the part of an object's metadata that Paddock reads.
type metadata struct {
	Name                string
	Labels, Annotations map[string]string
	DeletionTimestamp   string
}

// Client calls Rancher. It reads Kubernetes objects through the Kubernetes API, because Rancher's own /v1 API answers from a
// cache that lags.
type Client struct {
	url, token string
	http       *http.Client
	// interval is the time between two retries or polls. maxOutage is how long a read is retried.
	interval, maxOutage time.Duration
}

// New returns a client that connects as the rancher2 plugin does: through HTTPS_PROXY, and trusting only caCerts if that is set.
func New(rancherURL, token, caCerts string) (*Client, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caCerts != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(caCerts)) {
			return nil, errors.New("the CA of Rancher holds no certificate")
		}
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, IdleConnTimeout: time.Minute}
	return &Client{
		url: rancherURL, token: token, http: &http.Client{Transport: transport, Timeout: 30 * time.Second},
		interval: 5 * time.Second, maxOutage: 5 * time.Minute,
	}, nil
}

// get reads one object.
func get[T any](ctx context.Context, c *Client, kind resource, name string) (T, error) {
	return read[T](ctx, c, kind, "/"+url.PathEscape(name))
}

// list reads the objects that match a label selector.
func list[T any](ctx context.Context, c *Client, kind resource, selector string) ([]T, error) {
	found, err := read[struct{ Items []T }](ctx, c, kind, "?labelSelector="+url.QueryEscape(selector))
	return found.Items, err
}

// read reads from the namespace fleet-default of Rancher's local cluster.
func read[T any](ctx context.Context, c *Client, kind resource, suffix string) (T, error) {
	return readPath[T](ctx, c, kind.plural, kind.path()+suffix)
}

// readPath retries while Rancher is unavailable, as it is during a restart.
func readPath[T any](ctx context.Context, c *Client, what, path string) (T, error) {
	var object T
	for deadline := time.Now().Add(c.maxOutage); ; {
		body, transient, err := c.fetch(ctx, c.url+path)
		if err == nil {
			err = json.Unmarshal(body, &object)
		}
		if err == nil {
			return object, nil
		}
		if !transient || time.Now().After(deadline) || c.pause(ctx) != nil {
			return object, fmt.Errorf("reading %s from Rancher: %w", what, err)
		}
	}
}

func (c *Client) fetch(ctx context.Context, address string) (body []byte, transient bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, false, err
	}
	return c.send(request)
}

func (c *Client) send(request *http.Request) (body []byte, transient bool, err error) {
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return nil, !untrusted, err
	}
	defer func() { _ = response.Body.Close() }()
	switch status := response.StatusCode; status {
	case http.StatusOK, http.StatusCreated:
		body, err = io.ReadAll(response.Body)
		return body, err != nil, err
	case http.StatusNotFound:
		return nil, false, ErrNotFound
	case http.StatusForbidden:
		return nil, false, ErrForbidden
	case http.StatusUnauthorized:
		return nil, false, ErrUnauthorized
	default:
		return nil, status >= http.StatusInternalServerError || status == http.StatusTooManyRequests, errors.New(response.Status)
	}
}

func (c *Client) pause(ctx context.Context) error {
	select {
	case <-time.After(c.interval):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
