package forge

import (
	"cmp"
	"context"
)

// GitOnly is the kind of a host whose API is not known. A pushed branch stands for a pull request there.
const GitOnly = "git"

// gitOnly has no pull requests: each is closed as far as it can tell, and none gets a number.
type gitOnly struct{ Config }

func (g gitOnly) GitLogin() (string, string) { return cmp.Or(g.Username, "git"), g.Token }

func (gitOnly) ListOpen(context.Context) ([]PullRequest, error) { return nil, nil }

func (gitOnly) Get(context.Context, int64) (PullRequest, error) {
	return PullRequest{State: Closed}, nil
}

func (gitOnly) Create(_ context.Context, pr PullRequest) (PullRequest, error) { return pr, nil }
func (gitOnly) Update(context.Context, PullRequest) error                     { return nil }
func (gitOnly) Invite(context.Context, PullRequest) error                     { return nil }
