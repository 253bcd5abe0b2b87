current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {server: "https://[fd00::1]:6443/a", certificate-authority: secret}}]
users:
- name: u
  user: {tokenFile: secret, client-certificate-data: YQ==, client-key: secret, as: me, as-groups: [g], as-user-extra: {a/b: [c]}}
