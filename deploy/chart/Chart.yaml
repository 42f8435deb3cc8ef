apiVersion: v2
name: htcondor-exporter
description: Health monitoring for an HTCondor pool, with its alert rules and dashboards
version: 0.3.0
appVersion: "0.3.0"
annotations:
  licenses: Apache-2.0
