package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	ctrlzap "sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/glassgate/glassgate/internal/admission/settings"
	"github.com/glassgate/glassgate/internal/controller"
	"github.com/glassgate/glassgate/internal/controller/notify"
	"github.com/glassgate/glassgate/internal/gitops"
	"github.com/glassgate/glassgate/internal/gitops/argocd"
	"github.com/glassgate/glassgate/internal/gitops/flux"
)

func init() { commands = append(commands, controllerCommand) }

// controllerSetup adds a reconciler to the manager before it starts.
type controllerSetup func(manager.Manager, controller.Options) error

// controllerParts holds the optional reconcilers. Each registers itself from
// its own file, and adds its flags to the command.
var controllerParts []func(*cobra.Command) controllerSetup

type controllerFlags struct {
	options                     controller.Options
	argo                        argocd.Config
	notifyURLFile, notifyFormat string
	settingsFile                string
}

func controllerCommand() *cobra.Command {
	var f controllerFlags
	var setups []controllerSetup
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Fold emergency changes into debts, and follow each until it is settled",
		Long: `Fold emergency changes into debts, and follow each until it is settled.
The cluster is that of KUBECONFIG, or else the one that the controller runs in.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			keepMemorySmall()
			return runController(cmd.Context(), f, setups)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.options.HealthListen, "health-listen", "127.0.0.1:8081", "The address of /healthz and /readyz")
	flags.StringVar(&f.options.MetricsListen, "metrics-listen", "127.0.0.1:8080", "The address of /metrics")
	flags.StringVar(&f.options.Namespace, "namespace", "glassgate-system", "The namespace that glassgate is installed in")
	flags.DurationVar(&f.options.Deadline, "deadline", 24*time.Hour, "How long after its first change a debt becomes overdue")
	flags.DurationVar(&f.options.MaxDeferral, "max-deferral", 7*24*time.Hour, "How far deferrals can move a debt's deadline. 0 allows none")
	flags.DurationVar(&f.options.Retention, "retention", 400*24*time.Hour, "How long settled changes and ended emergencies are kept")
	flags.StringVar(&f.argo.URL, "argocd-url", "", "The address of Argo CD's API. Without it, Git settles nothing that Argo CD deploys")
	flags.StringVar(&f.argo.TokenFile, "argocd-token-file", "", "A file with an Argo CD API token")
	flags.StringVar(&f.argo.CAFile, "argocd-ca-file", "", "A file with the CA of Argo CD's certificate")
	flags.StringVar(&f.argo.ServerName, "argocd-server-name", "", "The name in Argo CD's certificate, if that is not the one in its address")
	flags.StringSliceVar(&f.options.Cluster, "argocd-cluster", []string{gitops.OwnClusterServer}, "This cluster among Argo CD's destinations: its server URL, its name, or both with a comma between")
	flags.StringVar(&f.settingsFile, "settings", "", "The webhook's settings, which name the sensitive fields")
	flags.StringVar(&f.notifyURLFile, "notify-url-file", "", "A file with the URL that notifications are posted to")
	flags.StringVar(&f.notifyFormat, "notify-format", "json", "The format of notifications: json or slack")
	for _, part := range controllerParts {
		setups = append(setups, part(cmd))
	}
	return cmd
}

func runController(ctx context.Context, f controllerFlags, setups []controllerSetup) error {
	options, err := f.resolve()
	if err != nil {
		return err
	}
	logger := ctrlzap.New(ctrlzap.StacktraceLevel(zapcore.PanicLevel))
	ctrllog.SetLogger(logger)
	klog.SetLogger(logger)
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	switch found, err := flux.Connect(cluster); {
	case err != nil:
		return err
	case found != nil:
		options.Engine = gitops.Combine(options.Engine, found)
	default:
		options.Engine = gitops.Combine(options.Engine, nil)
	}
	mgr, err := controller.NewManager(ctx, cluster, options)
	if err != nil {
		return err
	}
	for _, setup := range setups {
		if err := setup(mgr, options); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

// resolve checks the flags, and reads the files that they name.
func (f controllerFlags) resolve() (options controller.Options, err error) {
	options = f.options
	options.Now = time.Now
	switch {
	case options.Namespace == "":
		return options, errors.New("--namespace is empty")
	case options.Deadline < time.Second:
		return options, fmt.Errorf("--deadline is %s, and must be at least a second", options.Deadline)
	case options.MaxDeferral < 0:
		return options, fmt.Errorf("--max-deferral is %s, and cannot be negative", options.MaxDeferral)
	case options.Retention < time.Second:
		return options, fmt.Errorf("--retention is %s, and must be at least a second", options.Retention)
	case (f.argo.URL == "") != (f.argo.TokenFile == ""):
		return options, errors.New("--argocd-url and --argocd-token-file need each other")
	case f.argo.URL != "" && len(options.Cluster) == 0:
		return options, errors.New("--argocd-cluster is empty")
	}
	if f.settingsFile != "" {
		loaded, err := settings.Load(f.settingsFile)
		if err != nil {
			return options, err
		}
		options.Redactor = loaded.Redactor
	}
	if f.argo.URL != "" {
		client, err := argocd.New(f.argo)
		if err != nil {
			return options, err
		}
		options.Engine = argocd.NewEngine(client, options.Cluster)
	}
	if f.notifyURLFile != "" {
		options.Notifier, err = notify.NewNotifier(f.notifyURLFile, f.notifyFormat)
	}
	return options, err
}
