package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/report"
	"github.com/glassgate/glassgate/internal/rego"
	"github.com/glassgate/glassgate/internal/text"
	"github.com/glassgate/glassgate/policies"
)

// judgeFlags are the flags of every command that ends in a report.
type judgeFlags struct {
	rules      policies.Options
	configFile string
	mode       string
	severities map[string]string
	output     report.Format
}

func (j *judgeFlags) add(flags *pflag.FlagSet) {
	addPolicyFlags(flags, &j.rules)
	flags.StringVar(&j.configFile, "config", "", "YAML file with mode, severities and waivers")
	flags.StringVar(&j.mode, "mode", "", "enforce (the default), or warn to report without blocking")
	flags.StringToStringVar(&j.severities, "severity", nil, "RULE=block|warn|info, to change a rule's severity (repeatable)")
	flags.VarP(&j.output, "output", "o", "format of the report")
}

func addPolicyFlags(flags *pflag.FlagSet, options *policies.Options) {
	flags.StringArrayVar(&options.Paths, "policy", nil, "more rules: a folder, mounted ConfigMap, .rego file, data file or OPA bundle (repeatable)")
	flags.DurationVar(&options.Timeout, "rule-timeout", rego.DefaultTimeout, "time limit for each rule")
}

// policy loads the rules and settings. Flags win over the file.
func (j *judgeFlags) policy(cmd *cobra.Command) (policy compat.Policy, err error) {
	if j.configFile != "" {
		if policy.Config, err = compat.ReadConfig(j.configFile); err != nil {
			return policy, err
		}
	}
	policy.Mode = cmp.Or(j.mode, policy.Mode)
	if policy.Severities == nil {
		policy.Severities = map[string]policies.Severity{}
	}
	for rule, severity := range j.severities {
		policy.Severities[rule] = policies.Severity(severity)
	}
	j.rules.Print = safeWriter{cmd.ErrOrStderr()}
	if policy.Rules, err = policies.Load(j.rules); err != nil {
		return policy, err
	}
	return policy, policy.Validate(policy.Rules)
}

// finish writes the report, and returns the error that gives the exit code. If
// err is set, result may be nil: programs get a report all the same.
func (j *judgeFlags) finish(cmd *cobra.Command, policy compat.Policy, result *compat.Report, err error) error {
	if result == nil {
		result = compat.NewReport(nil, err)
	}
	var rules []policies.Rule
	if policy.Rules != nil {
		rules = policy.Rules.Rules()
	}
	if err = errors.Join(err, report.Write(cmd.OutOrStdout(), j.output, result, rules)); err == nil && result.Verdict == compat.Block {
		return errWanting
	}
	return err
}

// safeWriter keeps what a rule prints from acting on the terminal.
type safeWriter struct{ io.Writer }

func (w safeWriter) Write(content []byte) (int, error) {
	_, err := io.WriteString(w.Writer, text.Lines(string(content)))
	return len(content), err
}

// clusterFlags are kubectl's own connection flags.
type clusterFlags struct{ *genericclioptions.ConfigFlags }

func (c *clusterFlags) add(flags *pflag.FlagSet) {
	c.ConfigFlags = genericclioptions.NewConfigFlags(false)
	c.CacheDir = nil // nothing is cached
	c.AddFlags(flags)
}

// connect returns the cluster's address and credentials, and the default
// namespace. Unlike kubectl, it does not try localhost:8080 when there are none.
func (c *clusterFlags) connect() (*rest.Config, string, error) {
	loader := c.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	if raw, _ := loader.RawConfig(); clientcmd.IsEmptyConfig(err) ||
		err == nil && len(raw.Clusters) == 0 && *c.APIServer == "" && config.BearerTokenFile == "" {
		return nil, "", errors.New("no cluster is configured: pass --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "glassgate-compat"
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

// progress returns a compat.Request.Progress that stays quiet on short lists,
// and a function to call before anything else is printed.
func progress(w io.Writer) (update func(crd string, objects int), done func()) {
	terminal, last, shown := report.IsTerminal(w), time.Now(), false
	format, interval := "Checking %s: %d objects so far\n", 5*time.Second
	if terminal {
		format, interval = "\r\x1b[KChecking %s: %d objects so far", 500*time.Millisecond
	}
	update = func(crd string, objects int) {
		if objects >= 1000 && time.Since(last) >= interval {
			fmt.Fprintf(w, format, text.Line(crd), objects)
			last, shown = time.Now(), true
		}
	}
	return update, func() {
		if terminal && shown {
			fmt.Fprint(w, "\r\x1b[K")
		}
	}
}
