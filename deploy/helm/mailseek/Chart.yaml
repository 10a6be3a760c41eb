apiVersion: v2
name: mailseek
description: Full-text search for mail servers
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.23.0-0"
