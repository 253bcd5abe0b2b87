apiVersion: v2
name: usher
description: usher as a second scheduler, beside the one that a cluster has
version: 0.1.0
appVersion: 0.1.0
