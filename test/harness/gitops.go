package harness

import "context"

// prepareGitOps stores the controller's credentials, and returns the values that connect it to Gitea and Argo CD.
func (e *Env) prepareGitOps(ctx context.Context) (map[string]any, error) {
	if err := e.ApplySecret(ctx, SystemNamespace, "gitea", map[string]string{"token": e.Gitea.Token}); err != nil {
		return nil, err
	}
	repositories := []any{map[string]any{"url": e.Gitea.URL + "/" + e.Gitea.User + "/", "forge": "gitea", "secret": "gitea"}}
	values := map[string]any{"writeBack": map[string]any{"repositories": repositories}}
	if e.Flux != nil {
		values["flux"] = map[string]any{"enabled": true}
	}
	if e.ArgoCD == nil {
		return values, nil
	}
	values["argocd"] = map[string]any{"url": e.ArgoCD.URL, "tokenSecret": "argocd-token"}
	return values, e.ApplySecret(ctx, SystemNamespace, "argocd-token", map[string]string{"token": e.ArgoCD.ControllerToken})
}
