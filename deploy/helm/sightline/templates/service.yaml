apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: {{ .Values.gateway.service.type }}
  # A client that reconnects finds the gateway that has its ticket.
  sessionAffinity: ClientIP
  selector:
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: gateway
  ports:
    - { name: game, protocol: UDP, port: {{ .Values.gateway.service.port }}, targetPort: 4433 }
