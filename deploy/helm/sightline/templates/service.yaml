{{- $service := .Values.gateway.service -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  annotations: {{ toJson $service.annotations }}
spec:
  type: {{ $service.type }}
  {{- with $service.loadBalancerClass }}
  loadBalancerClass: {{ quote . }}
  {{- end }}
  sessionAffinity: {{ $service.sessionAffinity }}
  selector:
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/component: gateway
  ports:
    - { name: game, protocol: UDP, port: {{ $service.port }}, targetPort: 4433 }
    {{- if $service.websocket }}
    - { name: websocket, protocol: TCP, port: {{ $service.port }}, targetPort: 4433 }
    {{- end }}
