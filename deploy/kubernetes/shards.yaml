apiVersion: batch/v1
kind: CronJob
metadata:
  name: shards
spec:
  schedule: "0 22 * * *"
  timeZone: Etc/UTC # from TZ
  concurrencyPolicy: Forbid
  # With activeDeadlineSeconds, this ends every shard before the merge begins.
  startingDeadlineSeconds: 1800
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 1 # from SHARDS
      parallelism: 1 # from SHARDS
      activeDeadlineSeconds: 25200
      # Counted for each shard, so that one that fails for good does not stop the others.
      backoffLimitPerIndex: 2
      podFailurePolicy:
        rules:
          # An eviction costs no retry.
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget}]
          # A finding, or bad usage, would only come again. A shard that was cut short is resumed.
          - action: FailIndex
            onExitCodes: {containerName: gdbfuzz, operator: In, values: [1, 2]}
      template:
        metadata:
          labels: {app.kubernetes.io/name: gdbfuzz}
        spec:
          restartPolicy: Never
          containers:
            - name: gdbfuzz
              image: gdbfuzz
              command: [tini, -g, --, gdbfuzz-night]
              args: [shard, -db, $(DATABASE), --duration, $(DURATION)]
              envFrom: [{configMapRef: {name: settings}}]
              env:
                - name: NIGHT
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
                - name: SHARD_INDEX
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
              # Neo4j and JanusGraph run twice, each with a heap of up to 2 GiB and some more for Java.
              resources:
                requests: {cpu: "1", memory: 3Gi, ephemeral-storage: 1Gi}
                limits: {memory: 6Gi, ephemeral-storage: 5Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: logs, mountPath: /work/logs}
                - {name: tmp, mountPath: /tmp}
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            fsGroup: 1000
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          automountServiceAccountToken: false
          volumes:
            - name: logs
              persistentVolumeClaim: {claimName: logs}
            - name: tmp
              emptyDir: {sizeLimit: 4Gi}
