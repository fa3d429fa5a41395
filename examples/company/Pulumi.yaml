name: company
description: One Rancher for clusters in other accounts and regions
runtime: go
