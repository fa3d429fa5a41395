config:
  aws:region: us-east-2
  paddock:environment:
    name: corp
    domain: corp.example.com
    access: {via: ssm}
    rancherCidrs: [172.20.0.0/16]
    network: {cidr: 10.0.0.0/16, natZones: [a]}
    hub:
      rancherVersion: 2.13.3
      rke2Version: v1.34.10+rke2r1
      privateLink:
        accounts: ["111122223333", "444455556666"]
        regions: [us-west-2]
      sso:
        oidc:
          issuer: https://login.example.org
          clientId: rancher
          clientSecret: {secure: placeholder}
        adminGroups: [platform]
        userGroups: [sre, shop-developers]
      manifests:
        - |
          apiVersion: fleet.cattle.io/v1alpha1
          kind: GitRepo
          metadata: {name: shop, namespace: fleet-default}
          spec:
            repo: https://git.example.org/acme/shop
            branch: main
            keepResources: true
            targets:
              - clusterSelector:
                  matchLabels: {stage: prod}
