{{- range $role := list "worker" "gateway" }}
{{- $node := index $.Values $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  replicas: {{ $node.replicas }}
  # A new node is ready before an old one stops, so there is always one to take its entities or its clients.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ $.Release.Name }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ $.Release.Name }}
        app.kubernetes.io/component: {{ $role }}
    spec:
      # A worker drains on SIGTERM, and gives up after 25 s.
      terminationGracePeriodSeconds: 35
      automountServiceAccountToken: false
      imagePullSecrets: {{ toJson $.Values.imagePullSecrets }}
      securityContext: { runAsNonRoot: true }
      volumes:
        - name: secrets
          secret: { secretName: {{ $.Values.secret | quote }} }
      containers:
        - name: {{ $role }}
          image: {{ $node.image | quote }}
          imagePullPolicy: {{ $.Values.imagePullPolicy }}
          args:
            {{- toYaml (concat $node.args $.Values.etcd.args) | nindent 12 }}
            - --etcd={{ $.Values.etcd.url }}
            - --lease={{ $.Values.etcd.lease }}
            - --mesh={{ $.Release.Name }}
            - --cluster-key=/secrets/cluster.key
            - --link=0.0.0.0:4434
            - --advertise=$(POD_IP):4434
            - --http=0.0.0.0:8080
            {{- if eq $role "gateway" }}
            {{- /* Without --public, clients that must move come back through the Service. */}}
            - --listen=0.0.0.0:4433
            {{- range $node.admission }}
            - {{ quote . }}
            {{- end }}
            {{- with $node.netThreads }}
            - --net-threads={{ . }}
            {{- end }}
            - --cert=/secrets/tls.crt
            - --key=/secrets/tls.key
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            - name: SIGHTLINE_ETCD_PASSWORD
              valueFrom:
                secretKeyRef: { name: {{ $.Values.secret | quote }}, key: etcd-password, optional: true }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
          livenessProbe:
            httpGet: { path: /health, port: 8080 }
            initialDelaySeconds: 15
          readinessProbe:
            httpGet: { path: /ready, port: 8080 }
            periodSeconds: 2
            # A dead gateway must leave the Service well within the 10 s for which its players are kept.
            failureThreshold: 2
          resources: {{ toJson $node.resources }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ $.Release.Name }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
