etcd:
  url: http://etcd:2379
  # Seconds that a silent node stays a member.
  lease: 5
  # Further flags, such as --etcd-ca=/secrets/etcd-ca.pem.
  args: []

# A secret that you create. It is mounted at /secrets, and holds cluster.key, tls.crt, tls.key, what gateway.admission
# names, and etcd-password if etcd.args has --etcd-user.
secret: sightline

imagePullPolicy: IfNotPresent
# Such as [{ name: my-registry }].
imagePullSecrets: []

# Your game. It is given the flags of `sightline mesh arena`, which is what runs by default.
worker:
  image: sightline:latest
  args: [mesh, arena]
  replicas: 4
  resources: {}

gateway:
  image: sightline:latest
  # For your game, replace --arena with its settings, such as --config=/secrets/game.toml.
  args: [gateway, --arena]
  # For OpenID Connect: [--oidc-issuer=URL, --audience=ID, --player-secret=/secrets/player.secret].
  admission: [--join-key=/secrets/join.pub]
  # 0 is half the cores, and at most 16.
  netThreads: 0
  replicas: 2
  resources: {}
  service:
    type: LoadBalancer
    port: 4433
    # Whether the same port carries TCP too, for clients that have no UDP.
    websocket: true
    annotations: {}
    loadBalancerClass: ""
    # When a gateway stops or dies, its clients connect to this Service again, and any gateway takes their tickets.
    # ClientIP would keep sending them to the dead one until its pod is marked unready.
    sessionAffinity: None
