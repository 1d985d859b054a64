apiVersion: v2
name: sightline
description: A Sightline mesh of workers and gateways, on an etcd that you run
version: 0.1.0
appVersion: "0.1.0"
