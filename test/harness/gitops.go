package harness

import "context"

// prepareGitOps stores the controller's credentials, and returns the values that connect it to Argo CD and Gitea.
func (e *Env) prepareGitOps(ctx context.Context) (map[string]any, error) {
	if err := e.ApplySecret(ctx, SystemNamespace, "argocd-token", map[string]string{"token": e.ArgoCD.ControllerToken}); err != nil {
		return nil, err
	}
	return map[string]any{
		"argocd": map[string]any{"url": e.ArgoCD.URL, "tokenSecret": "argocd-token"},
	}, nil
}
