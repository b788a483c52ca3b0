# SPDX-License-Identifier: GPL-2.0-only
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  restartPolicy: OnFailure
  volumes:
    - name: extmem
      emptyDir: {}
  initContainers:
    - name: extmem
      image: localhost/extmem:latest
      imagePullPolicy: IfNotPresent
      command: [cp, -RP, /opt/extmem/., /extmem]
      volumeMounts:
        - { name: extmem, mountPath: /extmem }
  containers:
    - name: app
      image: localhost/app:latest
      imagePullPolicy: IfNotPresent
      env:
        - { name: LD_PRELOAD, value: /extmem/lib/libextmem-preload.so }
      volumeMounts:
        - { name: extmem, mountPath: /extmem, readOnly: true }
      resources:
        limits: { memory: 256Mi }
