config:
  aws:region: eu-west-1
  paddock:environment:
    domain: live.example.com
    adminCidrs: [203.0.113.0/28]
    dns: {publicZoneId: Z0123456789EXAMPLE}
    hardening: cis
    alerts: {topicArn: "arn:aws:sns:eu-west-1:123456789012:on-call"}
    hub:
      rancherVersion: 2.13.3
      rke2Version: v1.34.10+rke2r1
      tls:
        letsEncrypt: {}
    clusters:
      shop:
        version: v1.34.10+rke2r1
        ingress: {publicCidrs: [0.0.0.0/0]}
        pools:
          control: {roles: [etcd, controlPlane], count: 3}
          workers:
            autoscale: {min: 3, max: 12}
          batch:
            instanceType: c7g.2xlarge
            spot: true
            taints: [{key: dedicated, value: batch}]
            autoscale: {min: 0, max: 9}
        podIdentity: {closeNodeRole: true}
        podRoles:
          web:
            namespace: shop
            serviceAccount: web
            policy: |
              {
                "Version": "2012-10-17",
                "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::shop-uploads/*"}]
              }
        addons:
          loadBalancerController: {}
          externalDns: {}
          certManager: {}
          spotDrain: {}
