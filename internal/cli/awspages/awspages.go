// Package awspages reads the paged lists of the AWS SDK.
package awspages

import "context"

// Paginator is the shape of the SDK's paginators.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// Each hands over every page, and stops at the first error.
func Each[Page, Options any](ctx context.Context, source Paginator[Page, Options], use func(Page)) error {
	for source.HasMorePages() {
		page, err := source.NextPage(ctx)
		if err != nil {
			return err
		}
		use(page)
	}
	return nil
}
