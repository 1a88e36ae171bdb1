apiVersion: v2
name: lineway
description: An OpenLineage back end with table and column lineage
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
