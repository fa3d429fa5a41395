package rancher

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
)

// page answers a list call of the Kubernetes API. If the caller sets a limit, a page has at most two items: a server may return
// fewer than the limit, so that only metadata.continue tells whether more follow (k8s.io/apimachinery, ListOptions.Limit).
func page[T any](c call, items []T, name func(T) string) (any, error) {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	query := c.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "limit: %v", err)
	}
	items = slices.DeleteFunc(items, func(item T) bool { return name(item) <= query.Get("continue") })
	if size := min(limit, 2); size > 0 && len(items) > size {
		return fields{"items": items[:size], "metadata": fields{"continue": name(items[size-1])}}, nil
	}
	return fields{"items": items}, nil
}
