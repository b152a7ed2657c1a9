package doctor

import (
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	certmanager "github.com/cert-manager/cert-manager/pkg/client/clientset/versioned/typed/certmanager/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// expiresSoon is when the alert fires too. cert-manager renews 30 days ahead, so by now it has failed to.
const expiresSoon = 14 * 24 * time.Hour

const renewSecret = "Put a new certificate for %s into the Secret %s, and its CA into tls.caBundle."

// checkCertificate follows the certificate from its issuer to the API server's trust in it.
func (d *Doctor) checkCertificate(ctx context.Context) ([]Finding, error) {
	var configuration admissionv1.ValidatingWebhookConfiguration
	if err := d.Client.Get(ctx, client.ObjectKey{Name: configurationName}, &configuration); err != nil {
		return missing(err, "The webhook configuration")
	}
	var deployment appsv1.Deployment
	if err := d.get(ctx, webhookName, &deployment); err != nil {
		return missing(err, "The Deployment "+webhookName)
	}
	name := mounted(&deployment, "tls")
	host := webhookName + "." + d.Namespace + ".svc"
	fix := fmt.Sprintf(renewSecret, host, name)
	if source := configuration.Annotations[certmanagerv1.WantInjectAnnotation]; source != "" {
		if problems, err := d.checkIssuance(ctx, source); len(problems) > 0 || err != nil {
			return problems, err
		}
		fix = "cert-manager issues the certificate and its cainjector fills in caBundle. See that both run: " +
			d.command("get", "pods", "-A", "-l", "app.kubernetes.io/instance=cert-manager")
	}
	var secret corev1.Secret
	if err := d.get(ctx, name, &secret); apierrors.IsNotFound(err) {
		return only(found(Broken, "The Secret %s does not exist.", name).fix("%s", fix))
	} else if err != nil {
		return nil, err
	}
	bundles, err := d.caBundles(ctx, &configuration)
	if err != nil {
		return nil, err
	}
	finding := judgeServing(secret.Data[corev1.TLSCertKey], bundles, host, d.Now())
	if finding.Status != OK {
		finding.Fix = fix
	}
	return only(finding)
}

// caBundles returns what the API server trusts, for each webhook of the denial and of the hold.
func (d *Doctor) caBundles(ctx context.Context, denial *admissionv1.ValidatingWebhookConfiguration) ([][]byte, error) {
	var bundles [][]byte
	for _, webhook := range denial.Webhooks {
		bundles = append(bundles, webhook.ClientConfig.CABundle)
	}
	var hold admissionv1.MutatingWebhookConfiguration
	err := d.Client.Get(ctx, client.ObjectKey{Name: configurationName}, &hold)
	for _, webhook := range hold.Webhooks {
		bundles = append(bundles, webhook.ClientConfig.CABundle)
	}
	return bundles, client.IgnoreNotFound(err)
}

// checkIssuance returns the problems of the Certificate NAMESPACE/NAME.
func (d *Doctor) checkIssuance(ctx context.Context, source string) ([]Finding, error) {
	certificates, err := certmanager.NewForConfig(d.Config)
	if err != nil {
		return nil, err
	}
	namespace, name, _ := strings.Cut(source, "/")
	certificate, err := certificates.Certificates(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return missing(err, "The cert-manager Certificate "+source)
	}
	fix := "See what cert-manager says: " + d.command("-n", namespace, "describe", "certificates,certificaterequests,issuers")
	conditions := certificate.Status.Conditions
	i := slices.IndexFunc(conditions, func(c certmanagerv1.CertificateCondition) bool {
		return c.Type == certmanagerv1.CertificateConditionReady
	})
	switch end := certificate.Status.NotAfter; {
	case i < 0:
		return only(found(Broken, "cert-manager has not looked at the Certificate %s. Is it running?", source).fix("%s", fix))
	case conditions[i].Status != cmmeta.ConditionTrue:
		return only(found(Broken, "The Certificate %s is not ready: %s", source, conditions[i].Message).fix("%s", fix))
	case end != nil && end.Sub(d.Now()) < expiresSoon:
		return only(found(Broken, "The Certificate %s is valid until %s, and cert-manager has not renewed it.", source, day(end.Time)).fix("%s", fix))
	}
	return nil, nil
}

// judgeServing checks a certificate as the API server does, against each bundle.
func judgeServing(certificate []byte, bundles [][]byte, host string, now time.Time) Finding {
	chain, err := certutil.ParseCertsPEM(certificate)
	if err != nil {
		return found(Broken, "The Secret's %s holds no certificate.", corev1.TLSCertKey)
	}
	intermediates := x509.NewCertPool()
	for _, issuer := range chain[1:] {
		intermediates.AddCert(issuer)
	}
	end := chain[0].NotAfter
	for _, bundle := range bundles {
		roots, err := certutil.NewPoolFromBytes(bundle)
		if err != nil {
			return found(Broken, "The webhook configuration has no CA in caBundle, so the API server trusts no certificate.")
		}
		paths, err := chain[0].Verify(x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: intermediates, CurrentTime: now})
		if err != nil {
			return found(Broken, "The API server does not accept the webhook's certificate: %v", err)
		}
		if until := validUntil(paths); until.Before(end) {
			end = until
		}
	}
	if end.Sub(now) < expiresSoon {
		return found(Note, "The certificate or its CA expires soon, at %s.", day(end))
	}
	return found(OK, "Trusted by the API server until %s.", day(end))
}

// validUntil is when the last of some chains of trust breaks.
func validUntil(paths [][]*x509.Certificate) (end time.Time) {
	for _, path := range paths {
		first := slices.MinFunc(path, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		if first.NotAfter.After(end) {
			end = first.NotAfter
		}
	}
	return end
}
