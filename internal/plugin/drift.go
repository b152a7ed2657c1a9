package plugin

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/glassgate/glassgate/compat"
	"github.com/glassgate/glassgate/internal/gate/report"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/kube/field"
	"github.com/glassgate/glassgate/internal/kube/manifest"
	"github.com/glassgate/glassgate/internal/plugin/drift"
)

func init() { register(driftCommand) }

type driftFlags struct {
	files, policies, sensitive []string
	pools, baseline, tolerance string
	syncPeriod                 time.Duration
	format                     report.Format
	argo                       argocd.Flags
}

func driftCommand(s *session) *cobra.Command {
	var f driftFlags
	cmd := &cobra.Command{
		Use:   "drift (APPLICATION | -f FILE | --node-pools LABEL)",
		Short: "Compare Git with the cluster, and sort the differences by source and risk",
		Long: `Compares an Application or manifests with the cluster, or the nodes of each pool
with each other. Name one of Flux's as KIND/NAMESPACE/NAME. It only reads. The
exit code is 1 if a difference blocks, and otherwise 2 if something could not be compared.`,
		Example: `  kustomize build overlays/prod | kubectl glassgate drift -f - --tolerance 5%
  kubectl glassgate drift shop-prod --argocd-url https://argocd.example.com
  kubectl glassgate drift --node-pools karpenter.sh/nodepool --baseline pools.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := s.drift(cmd.Context(), &f, args)
			if result == nil {
				result = compat.NewReport(nil, err)
			}
			if err = errors.Join(err, report.Write(s.Out, f.format, result, nil)); err == nil && result.Verdict == compat.Block {
				return errWanting
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "A file or a folder of manifests, or - for standard input")
	flags.VarP(&f.format, "output", "o", "The format of the report")
	flags.StringVar(&f.tolerance, "tolerance", "0%", "How far a number or a quantity may be off and still be only information, such as 5%")
	flags.DurationVar(&f.syncPeriod, "sync-period", 3*time.Minute, "How often the GitOps controller syncs")
	flags.StringArrayVar(&f.policies, "policy", nil, "A file or a folder of Rego in package glassgate.drift, which changes the risks")
	flags.StringVar(&f.pools, "node-pools", "", "The label whose value names a node's pool")
	flags.StringVar(&f.baseline, "baseline", "", "A file that declares what the pools should be like. Without it, each pool's majority does")
	flags.StringArrayVar(&f.sensitive, "sensitive-field", nil, "The path of a field whose values are hidden in every kind, as a Secret's are")
	f.argo.Add(flags)
	return cmd
}

func (f *driftFlags) check(args []string) (settings drift.Settings, err error) {
	subjects := len(args) + min(len(f.files), 1) + min(len(f.pools), 1)
	percent, isPercent := strings.CutSuffix(f.tolerance, "%")
	settings.SyncPeriod = f.syncPeriod
	settings.TolerancePercent, err = strconv.ParseFloat(percent, 64)
	switch {
	case subjects != 1:
		return settings, errors.New("say what to compare: one of an Application's name, -f FILE and --node-pools LABEL")
	case f.baseline != "" && f.pools == "":
		return settings, errors.New("--baseline needs --node-pools")
	case f.pools != "" && len(validation.IsQualifiedName(f.pools)) > 0:
		return settings, fmt.Errorf("--node-pools %q is not the key of a label", f.pools)
	case err != nil || !isPercent && f.tolerance != "0" || !(settings.TolerancePercent >= 0 && settings.TolerancePercent <= 100):
		return settings, fmt.Errorf("--tolerance %q is not a percentage from 0%% to 100%%, such as 5%%", f.tolerance)
	case f.syncPeriod <= 0:
		return settings, errors.New("--sync-period must be more than 0")
	}
	return settings, nil
}

func (s *session) drift(ctx context.Context, f *driftFlags, args []string) (*compat.Report, error) {
	settings, err := f.check(args)
	if err != nil {
		return nil, err
	}
	policy, err := drift.LoadPolicy(f.policies)
	if err != nil {
		return nil, err
	}
	compare, err := s.driftSubject(f, args)
	if err != nil {
		return nil, err
	}
	config, err := s.restConfig()
	if err != nil {
		return nil, err
	}
	cluster, err := drift.Connect(ctx, config, s.home)
	if err != nil {
		return nil, err
	}
	if f.sensitive != nil {
		if cluster.Redactor, err = field.NewRedactor("--sensitive-field", []field.Selection{{Fields: f.sensitive}}); err != nil {
			return nil, err
		}
	}
	objects, err := compare(ctx, cluster)
	if err != nil {
		return nil, err
	}
	settings.Now = s.now()
	return policy.Judge(ctx, objects, settings)
}

type driftComparison func(context.Context, *drift.Cluster) ([]drift.Object, error)

// driftSubject reads the local input, so that a fault in it shows before any request.
func (s *session) driftSubject(f *driftFlags, args []string) (driftComparison, error) {
	switch {
	case len(args) > 0:
		return s.driftApplication(f, args[0])
	case f.pools != "":
		var baseline drift.Baseline
		var err error
		if f.baseline != "" {
			baseline, err = drift.ReadBaseline(f.baseline)
		}
		return func(ctx context.Context, c *drift.Cluster) ([]drift.Object, error) {
			return c.NodePools(ctx, f.pools, baseline)
		}, err
	}
	documents, err := manifest.Read(f.files, s.In)
	if err != nil {
		return nil, err
	}
	namespace, err := s.namespace()
	return func(ctx context.Context, c *drift.Cluster) ([]drift.Object, error) {
		return c.Manifests(ctx, documents, namespace), nil
	}, err
}

func (s *session) driftApplication(f *driftFlags, name string) (driftComparison, error) {
	ref, err := gitops.ParseApplication(name)
	if err != nil {
		return nil, fmt.Errorf("%w. For manifests, use -f", err)
	}
	if ref.Kind != "" {
		return func(ctx context.Context, c *drift.Cluster) ([]drift.Object, error) { return s.fluxDrift(ctx, c, ref) }, nil
	}
	argo, err := f.argo.Client()
	if err != nil {
		return nil, fmt.Errorf("an Application is rendered by Argo CD: %w. For manifests, use -f", err)
	}
	return func(ctx context.Context, c *drift.Cluster) ([]drift.Object, error) {
		head, err := argo.Head(ctx, ref)
		if err != nil {
			return nil, err
		}
		return c.Application(ctx, head), nil
	}, nil
}
