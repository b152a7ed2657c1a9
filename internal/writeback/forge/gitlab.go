package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

type gitLabForge struct {
	config   Config
	requests gitlab.MergeRequestsServiceInterface
	users    gitlab.UsersServiceInterface
	project  string
}

func connectGitLab(c Config, client *http.Client) (Forge, error) {
	api, err := gitlab.NewClient(c.Token, gitlab.WithBaseURL(c.APIURL), gitlab.WithHTTPClient(client), gitlab.WithoutRetries())
	if err != nil {
		return nil, err
	}
	// Groups nest, so only the API's address tells what folder GitLab is served under.
	folder := strings.TrimPrefix(strings.TrimSuffix(api.BaseURL().Path, "api/v4/"), "/")
	return gitLabForge{c, api.MergeRequests, api.Users, strings.TrimPrefix(c.Project, folder)}, nil
}

func (g gitLabForge) GitLogin() (string, string) { return "oauth2", g.config.Token }

func (g gitLabForge) ListOpen(ctx context.Context) ([]PullRequest, error) {
	return allPages("open pull requests", func(page int) (prs []PullRequest, next int, err error) {
		found, response, err := g.requests.ListProjectMergeRequests(g.project, &gitlab.ListProjectMergeRequestsOptions{
			State: new("opened"), ListOptions: gitlab.ListOptions{Page: int64(page), PerPage: 100},
		}, gitlab.WithContext(ctx))
		if err != nil {
			return nil, 0, err
		}
		for _, request := range found {
			prs = append(prs, fromGitLab(request))
		}
		return prs, int(response.NextPage), nil
	})
}

func (g gitLabForge) Get(ctx context.Context, number int64) (PullRequest, error) {
	request, _, err := g.requests.GetMergeRequest(g.project, number, nil, gitlab.WithContext(ctx))
	if err != nil {
		return PullRequest{}, err
	}
	return fromGitLab(&request.BasicMergeRequest), nil
}

func (g gitLabForge) Create(ctx context.Context, pr PullRequest) (PullRequest, error) {
	if pr.Draft {
		pr.Title = "Draft: " + pr.Title
	}
	request, _, err := g.requests.CreateMergeRequest(g.project, &gitlab.CreateMergeRequestOptions{
		SourceBranch: &pr.Branch, TargetBranch: &pr.Base, Title: &pr.Title, Description: &pr.Body, RemoveSourceBranch: new(true),
	}, gitlab.WithContext(ctx))
	if err != nil {
		return PullRequest{}, err
	}
	return fromGitLab(&request.BasicMergeRequest), nil
}

func (g gitLabForge) Update(ctx context.Context, pr PullRequest) error {
	edit := &gitlab.UpdateMergeRequestOptions{Title: &pr.Title, Description: &pr.Body, TargetBranch: &pr.Base}
	if pr.State == Closed {
		edit.StateEvent = new("close")
	}
	_, _, err := g.requests.UpdateMergeRequest(g.project, pr.Number, edit, gitlab.WithContext(ctx))
	return err
}

func (g gitLabForge) Invite(ctx context.Context, pr PullRequest) error {
	var edit gitlab.UpdateMergeRequestOptions
	var ids []int64
	var errs []error
	for _, name := range g.config.Reviewers {
		users, _, err := g.users.ListUsers(&gitlab.ListUsersOptions{Username: &name}, gitlab.WithContext(ctx))
		if len(users) == 0 {
			errs = append(errs, cmp.Or(err, fmt.Errorf("there is no user %q", name)))
			continue
		}
		ids = append(ids, users[0].ID)
		edit.ReviewerIDs = &ids
	}
	if len(g.config.Labels) > 0 {
		edit.AddLabels = new(gitlab.LabelOptions(g.config.Labels))
	}
	if edit.ReviewerIDs != nil || edit.AddLabels != nil {
		_, _, err := g.requests.UpdateMergeRequest(g.project, pr.Number, &edit, gitlab.WithContext(ctx))
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func fromGitLab(request *gitlab.BasicMergeRequest) PullRequest {
	result := PullRequest{
		Number: request.IID, URL: request.WebURL, Base: request.TargetBranch,
		Title: request.Title, Body: request.Description, State: State(request.State),
	}
	if request.SourceProjectID == request.TargetProjectID {
		result.Branch = request.SourceBranch
	}
	if result.State != Merged && result.State != Closed {
		result.State = Open
	}
	return result
}
