package plugin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/glassgate/glassgate/api/v1alpha1"
)

// emergenciesEverywhere is for -A. Someone whose roles are bound in single namespaces may
// list neither all emergencies nor all namespaces, so it tries those that it can think of.
func (s *session) emergenciesEverywhere(ctx context.Context) ([]v1alpha1.Emergency, error) {
	all, err := s.emergencies(ctx, metav1.NamespaceAll)
	if !apierrors.IsForbidden(err) {
		return all, err
	}
	namespaces, areAll := s.likelyNamespaces(ctx)
	var read []string
	for _, namespace := range namespaces {
		switch found, err := s.emergencies(ctx, namespace); {
		case err == nil:
			all, read = append(all, found...), append(read, namespace)
		case !apierrors.IsForbidden(err):
			return nil, err
		}
	}
	switch {
	case read == nil:
		return nil, wanting("you may not list all namespaces, and none is known in which you may list emergencies. Name one with -n")
	case !areAll:
		s.warnf("you may not list all namespaces, so this covers only %s. For another, use -n.", strings.Join(read, ", "))
	}
	return all, nil
}

// likelyNamespaces are all that there are, or else those of -n, of the kubeconfig, and of earlier emergencies.
func (s *session) likelyNamespaces(ctx context.Context) (names []string, areAll bool) {
	var list corev1.NamespaceList
	if c, err := s.client(); err == nil && c.List(ctx, &list) == nil {
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
		return names, true
	}
	current, _ := s.namespace() // The kubeconfig has been read by now.
	names = []string{current}
	config, _ := s.flags.ToRawKubeConfigLoader().RawConfig()
	for _, context := range config.Contexts {
		names = append(names, context.Namespace)
	}
	remembered, _ := os.ReadDir(s.memory())
	for _, entry := range remembered {
		names = append(names, entry.Name())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), false
}

// memory is a folder in kubectl's cache, with an empty file for each of this cluster's namespaces that has had an emergency from here.
func (s *session) memory() string {
	var host string
	if config, err := s.restConfig(); err == nil {
		host = config.Host
	}
	return filepath.Join(*s.flags.CacheDir, "glassgate", fmt.Sprintf("%.8x", sha256.Sum256([]byte(host))))
}

// remember may fail: -A then says which namespaces it has covered.
func (s *session) remember(namespace string) {
	if folder := s.memory(); *s.flags.CacheDir != "" && os.MkdirAll(folder, 0o700) == nil {
		_ = os.WriteFile(filepath.Join(folder, namespace), nil, 0o600)
	}
}

// selection is the emergencies that close and extend act on: the person's own in a namespace, on an object, or everywhere.
type selection struct {
	// chosen are those that the arguments name, and others the rest in that namespace.
	chosen, others []v1alpha1.Emergency
	// listed are everyone's.
	listed []v1alpha1.Emergency
	// namespace is empty for all, and where completes "You have no open emergency".
	namespace, where string
}

func (s *session) selectOwn(ctx context.Context, person v1alpha1.Person, args []string, all bool) (selection, error) {
	ref, err := s.scope(args)
	if err != nil {
		return selection{}, err
	}
	var found selection
	switch {
	case all && len(args) > 0:
		err = fmt.Errorf("-A is for all of your emergencies: leave it out, or leave out %s", ref)
	case all:
		found.where = "in any namespace"
		found.listed, err = s.emergenciesEverywhere(ctx)
	default:
		found.namespace, found.where = s.emergencyNamespace(ref), "on "+scopeText(ref)
		found.listed, err = s.emergencies(ctx, found.namespace)
	}
	for _, emergency := range found.listed {
		switch {
		case !emergency.Spec.Person.Is(person):
		case isNamespace(ref) || emergency.Spec.Object.ID() == ref.ID():
			found.chosen = append(found.chosen, emergency)
		default:
			found.others = append(found.others, emergency)
		}
	}
	return found, err
}
