package harness

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// Scheme knows the built-in kinds, CRDs and glassgate's resources.
var Scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}()

// Identity is someone whom the API server knows.
type Identity struct {
	// Name is the user name.
	Name string
	// Kubeconfig is the path of a kubeconfig with the credentials inside.
	Kubeconfig string
	// Config and Client have no rate limit, and print no warnings.
	Config *rest.Config
	Client client.WithWatch

	env *Env
}

// NewUser returns an identity with a client certificate, and no rights of its own.
func (e *Env) NewUser(name string, groups ...string) (*Identity, error) {
	pair := e.CA.Client(name, groups...)
	return e.newIdentity(name, "", &clientcmdapi.AuthInfo{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
}

// NewServiceAccount returns a service account's identity. It creates the
// account and its namespace if they are missing.
func (e *Env) NewServiceAccount(ctx context.Context, namespace, name string) (*Identity, error) {
	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}},
	} {
		if err := client.IgnoreAlreadyExists(e.Client.Create(ctx, object)); err != nil {
			return nil, err
		}
	}
	return e.serviceAccount(ctx, namespace, name)
}

func (e *Env) serviceAccount(ctx context.Context, namespace, name string) (*Identity, error) {
	const month = 30 * 24 * 60 * 60
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(month))}}
	if err := e.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("getting a token for %s/%s: %w", namespace, name, err)
	}
	return e.newIdentity("system:serviceaccount:"+namespace+":"+name, namespace, &clientcmdapi.AuthInfo{Token: request.Status.Token})
}

func (e *Env) newIdentity(name, namespace string, credentials *clientcmdapi.AuthInfo) (*Identity, error) {
	kubeconfig := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"glassgate": {Server: e.server, CertificateAuthorityData: e.CA.PEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: credentials},
		Contexts:       map[string]*clientcmdapi.Context{"glassgate": {Cluster: "glassgate", AuthInfo: name, Namespace: namespace}},
		CurrentContext: "glassgate",
	}
	file, err := os.CreateTemp(e.Dir, "*.kubeconfig")
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	if err := clientcmd.WriteToFile(kubeconfig, file.Name()); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c, err := client.NewWithWatch(config, client.Options{Scheme: Scheme})
	if err != nil {
		return nil, err
	}
	return &Identity{Name: name, Kubeconfig: file.Name(), Config: config, Client: c, env: e}, nil
}

// Grant gives an identity a ClusterRole in one namespace, or in all if namespace
// is empty, and waits until the API server honours it.
func (e *Env) Grant(ctx context.Context, to *Identity, clusterRole, namespace string) error {
	meta := metav1.ObjectMeta{GenerateName: "harness-", Namespace: namespace}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: to.Name}}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: clusterRole}
	var binding client.Object = &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}
	if namespace == "" {
		binding = &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}
	}
	if err := e.Client.Create(ctx, binding); err != nil {
		return err
	}
	var role rbacv1.ClusterRole
	if err := e.Client.Get(ctx, client.ObjectKey{Name: clusterRole}, &role); err != nil {
		return err
	}
	i := slices.IndexFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Resources) > 0 && len(rule.ResourceNames) == 0 })
	if i < 0 {
		return nil
	}
	return Poll(ctx, func(ctx context.Context) error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: to.Name,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: role.Rules[i].Verbs[0], Group: role.Rules[i].APIGroups[0], Resource: role.Rules[i].Resources[0],
			},
		}}
		if err := e.Client.Create(ctx, review); err != nil || review.Status.Allowed {
			return err
		}
		return fmt.Errorf("%s does not have the role %s yet", to.Name, clusterRole)
	})
}

// User returns a user who has a ClusterRole, such as edit, everywhere. With an
// empty role the user has no rights until Grant gives some.
func (e *Env) User(tb testing.TB, name, clusterRole string, groups ...string) *Identity {
	tb.Helper()
	identity, err := e.NewUser(name, groups...)
	return e.granted(tb, identity, err, clusterRole)
}

// ServiceAccount is User for a service account.
func (e *Env) ServiceAccount(tb testing.TB, namespace, name, clusterRole string) *Identity {
	tb.Helper()
	identity, err := e.NewServiceAccount(tb.Context(), namespace, name)
	return e.granted(tb, identity, err, clusterRole)
}

func (e *Env) granted(tb testing.TB, identity *Identity, err error, clusterRole string) *Identity {
	tb.Helper()
	Must(tb, err)
	if clusterRole != "" {
		Must(tb, e.Grant(tb.Context(), identity, clusterRole, ""))
	}
	return identity
}
