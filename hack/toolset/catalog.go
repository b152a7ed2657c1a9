package toolset

import "os"

// defaultKubernetes is the release that tests run on. KUBERNETES_VERSION picks another.
const defaultKubernetes = "1.34.3"

// KubernetesVersion is the Kubernetes release that is installed when none is found.
func KubernetesVersion() string {
	if version := os.Getenv("KUBERNETES_VERSION"); version != "" {
		return version
	}
	return defaultKubernetes
}

// source says where a program comes from.
type source struct {
	// folder is where it is installed, below the tools folder. It names the
	// version, so that a new pin is installed anew.
	folder string
	// conda lists the conda-forge packages to install.
	conda []string
	// fallback installs it on a machine without micromamba.
	fallback installer
	// pinned keeps a copy on PATH from being used: another version would give other results.
	pinned bool
	// advice tells a person what to install when all else fails.
	advice string
}

func catalog() map[string]source {
	version := KubernetesVersion()
	kubernetes := func(name string, fallback installer) source {
		return source{
			folder:   "kubernetes-" + version,
			conda:    []string{"kubernetes-server=" + version, "kubernetes-client=" + version},
			fallback: fallback,
			pinned:   version != defaultKubernetes,
			advice:   name + " " + version + " (https://kubernetes.io/releases/download/)",
		}
	}
	goProgram := func(name, conda, pkg, version string) source {
		return source{
			folder:   name + "-" + version,
			conda:    []string{conda + "=" + version},
			fallback: goInstall(pkg + "@v" + version),
			advice:   name + " " + version + " (go install " + pkg + "@v" + version + ")",
		}
	}
	linter := func(name, pkg, version string) source {
		linter := goProgram(name, name, pkg, version)
		linter.pinned = true
		return linter
	}
	flux := source{folder: "flux-2.9", fallback: buildFlux, pinned: true, advice: "access to the Go modules in test/flux/go.mod"}
	return map[string]source{
		"kube-apiserver":          kubernetes("kube-apiserver", setupEnvtest),
		"kubectl":                 kubernetes("kubectl", setupEnvtest),
		"kube-controller-manager": kubernetes("kube-controller-manager", kubernetesRelease(releaseSite, "kube-controller-manager")),
		"etcd":                    {folder: "etcd-3.6.5", fallback: buildEtcd, advice: "etcd 3.5.13 or later on PATH (https://etcd.io)"},

		"helm":      goProgram("helm", "kubernetes-helm", "helm.sh/helm/v4/cmd/helm", "4.2.0"),
		"kustomize": goProgram("kustomize", "kustomize", "sigs.k8s.io/kustomize/kustomize/v5", "5.8.1"),
		"opa":       goProgram("opa", "opa", "github.com/open-policy-agent/opa", "1.17.0"),

		"golangci-lint": linter("golangci-lint", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint", "2.12.2"),
		"regal":         linter("regal", "github.com/open-policy-agent/regal", "0.39.0"),
		"actionlint":    linter("actionlint", "github.com/rhysd/actionlint/cmd/actionlint", "1.7.12"),

		"git":          {folder: "git", conda: []string{"git"}, advice: "git (https://git-scm.com)"},
		"curl":         {folder: "curl", conda: []string{"curl"}, advice: "curl (https://curl.se)"},
		"jq":           {folder: "jq", conda: []string{"jq"}, advice: "jq (https://jqlang.org)"},
		"gitea":        {folder: "gitea-1.25.5", conda: []string{"gitea=1.25.5"}, advice: "Gitea 1.25 (https://about.gitea.com)"},
		"redis-server": {folder: "redis", conda: []string{"redis-server"}, advice: "Redis (apt-get install redis-server, or brew install redis)"},
		"promtool":     {folder: "promtool", fallback: debianProgram("promtool"), advice: "promtool (apt-get install prometheus, or brew install prometheus)"},

		"argocd": {folder: "argocd-3.2.11-plugins", fallback: buildArgoCD, pinned: true, advice: "access to the Go modules in test/argocd/go.mod"},

		"source-controller": flux, "kustomize-controller": flux, "helm-controller": flux,
	}
}
