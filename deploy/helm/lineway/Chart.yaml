apiVersion: v2
name: lineway
description: An OpenLineage back end with table and column lineage
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
