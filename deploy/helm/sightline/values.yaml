etcd:
  url: http://etcd:2379
  # Seconds that a silent node stays a member.
  lease: 5
  # Further flags, such as --etcd-ca=/secrets/etcd-ca.pem.
  args: []

# A secret that you create. It is mounted at /secrets, and holds cluster.key, join.pub, tls.crt and tls.key,
# and etcd-password if etcd.args has --etcd-user.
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
  replicas: 2
  resources: {}
  service:
    type: LoadBalancer
    port: 4433
