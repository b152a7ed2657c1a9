package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/postsync"
	"github.com/glassgate/glassgate/internal/kube/manifest"
	"github.com/glassgate/glassgate/policies"
)

func init() { commands = append(commands, postsyncCommand) }

type confirmation struct {
	argo  argoFlags
	hook  hookFlags
	judge judgeFlags
	files []string
}

func postsyncCommand() *cobra.Command {
	var c confirmation
	cmd := &cobra.Command{
		Use:   "postsync (--application NAME | -f FILE|DIR|-)",
		Short: "Confirm that the CRDs of a sync have taken effect",
		Long: `Confirm that each CRD of a sync is established with the intended storage
version, and that its objects can be read at every served version.

It runs in an Argo CD PostSync hook, or with -f after any other way of applying.`,
		Example: "  kubectl apply --server-side -f crds/ && glassgate-compat postsync -f crds/",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer c.hook.limit(cmd)()
			config, err := c.config()
			var result *compat.Report
			if err == nil {
				result, err = c.run(cmd, config.Mode)
			}
			return c.hook.finish(cmd, &c.judge, compat.Policy{Config: config}, result, err)
		},
	}
	flags := cmd.Flags()
	c.argo.add(flags)
	c.hook.add(flags)
	flags.StringArrayVarP(&c.files, "filename", "f", nil, "the manifests that were applied: a file, a folder, or - for standard input (repeatable)")
	flags.StringVar(&c.judge.configFile, "config", "", "the gate's YAML file, of which only mode and onError are used")
	flags.StringVar(&c.judge.mode, "mode", "", "enforce (the default), or warn to report without failing")
	flags.VarP(&c.judge.output, "output", "o", "format of the report")
	cmd.MarkFlagsMutuallyExclusive("application", "filename")
	return cmd
}

func (c *confirmation) run(cmd *cobra.Command, mode string) (*compat.Report, error) {
	manifests, config, err := c.applied(cmd)
	if err != nil {
		return nil, err
	}
	findings, crds, err := postsync.Confirm(cmd.Context(), config, manifests, c.hook.wait)
	if err == nil {
		say(cmd, "Checked %s.", counted(crds, "CRD"))
	}
	for i := range findings {
		if mode == "warn" {
			findings[i].Severity = policies.Warn
		}
	}
	return compat.NewReport(findings, err), err
}

func (c *confirmation) config() (config compat.Config, err error) {
	if c.judge.configFile != "" {
		if config, err = compat.ReadConfig(c.judge.configFile); err != nil {
			return config, err
		}
	}
	config = compat.Config{Mode: cmp.Or(c.judge.mode, config.Mode), OnError: config.OnError}
	return config, config.Validate(&policies.Set{})
}

func (c *confirmation) applied(cmd *cobra.Command) ([]*unstructured.Unstructured, *rest.Config, error) {
	if c.hook.application != "" {
		connected, err := c.argo.connect()
		if err != nil {
			return nil, nil, err
		}
		plan, err := c.hook.plan(cmd, connected, "PostSync")
		if err != nil {
			return nil, nil, err
		}
		return plan.Manifests, connected.config, nil
	} else if len(c.files) == 0 {
		return nil, nil, errors.New("name the Application with --application, or the manifests with -f")
	}
	documents, err := manifest.Read(c.files, cmd.InOrStdin())
	if err != nil {
		return nil, nil, err
	}
	var manifests []*unstructured.Unstructured
	for _, document := range documents {
		manifests = append(manifests, document.Object)
	}
	config, _, err := c.argo.cluster.connect()
	return manifests, config, err
}
