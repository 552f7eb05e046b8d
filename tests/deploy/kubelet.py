"""Runs the pods of rendered manifests, with the very arguments, variables, files and users that
they name. Only the images are stood in for, by this system's programs."""

import os
import re

import yaml
from dockerfile import Image
from sandbox import Container, Network, bind, this_system

from harness import build, run, wait_for

OVERLAYS = build.ROOT / "deploy" / "kubernetes" / "overlays"


def render(overlay):
    return run("kubectl", "kustomize", "--warnings-as-errors", OVERLAYS / overlay).stdout


class Kubelet:
    """`provided` is what the operator creates: {name of a Secret or ConfigMap: {key: value}}."""

    def __init__(self, lab, overlay, provided):
        self.lab = lab
        self.network = Network(lab)
        self.image_mounts = this_system(self.network)
        self.objects = list(yaml.safe_load_all(render(overlay)))
        self.data = provided | {o["metadata"]["name"]: o["data"] for o in self.all("ConfigMap")}
        self.pods = {}

    def all(self, kind):
        return [o for o in self.objects if o["kind"] == kind]

    def start(self):
        for workload in self.all("StatefulSet"):
            self._start_pods(workload, workload["spec"]["replicas"])
        (autoscaler,) = self.all("HorizontalPodAutoscaler")
        self._start_pods(*self.all("Deployment"), autoscaler["spec"]["minReplicas"])
        for pod in self.pods.values():
            pod.wait_ready()
        return self

    def _start_pods(self, workload, count):
        spec = workload["spec"]
        labels = spec["template"]["metadata"]["labels"]
        for name in (f"{workload['metadata']['name']}-{i}" for i in range(count)):
            host = self.network.host(name)
            for service in self.all("Service"):
                service_name = service["metadata"]["name"]
                if service["spec"]["selector"].items() <= labels.items():
                    self.network.publish(service_name, host)
                    if service_name == spec.get("serviceName"):
                        self.network.publish(f"{name}.{service_name}", host)
            self.pods[name] = Pod(self, host, spec)


class Pod:
    def __init__(self, kubelet, host, workload_spec):
        self.host = host
        self._kubelet = kubelet
        self._spec = workload_spec["template"]["spec"]
        self._security = self._spec["securityContext"]
        self.volumes = {v["name"]: self._project(v) for v in self._spec.get("volumes", [])}
        for claim in workload_spec.get("volumeClaimTemplates", []):
            self.volumes[claim["metadata"]["name"]] = self._owned(self._directory(), 0o2770)
        self.containers = {spec["name"]: self._start(spec) for spec in self._spec["containers"]}

    def passes(self, kind):
        """Whether each container that has a "readinessProbe" or a "livenessProbe" passes it."""
        return all(self._probe(s, s[kind]) for s in self._spec["containers"] if kind in s)

    def wait_ready(self):
        what = f"{self.host.name} to be ready"
        wait_for(lambda: self.passes("readinessProbe"), what, 60, interval=0.5)

    def _probe(self, spec, probe):
        container = self.containers[spec["name"]]
        container.process.check()
        if "exec" in probe:
            return container.exec(*probe["exec"]["command"], status=None).returncode == 0
        ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
        get = probe["httpGet"]
        url = f"http://{self.host.address}:{ports[get['port']]}{get['path']}"
        curl = ("curl", "--fail", "--noproxy", "*", "--max-time", probe["timeoutSeconds"], url)
        return self._kubelet.network.hub.run(*curl, status=None).returncode == 0

    def _directory(self):
        directory = self._kubelet.lab.path("volume")
        directory.mkdir()
        return directory

    def _owned(self, path, mode):
        os.chown(path, 0, self._security["fsGroup"])
        path.chmod(mode)
        return path

    def _project(self, volume):
        source = volume.get("configMap") or volume["secret"]
        directory = self._directory()
        for key, text in self._kubelet.data[source.get("name") or source["secretName"]].items():
            (directory / key).write_text(text)
            self._owned(directory / key, source.get("defaultMode", 0o644))
        return directory

    def _value(self, variable):
        if "value" in variable:
            return variable["value"]
        (source,) = variable["valueFrom"].values()
        if source.get("fieldPath") == "metadata.name":
            return self.host.name
        return self._kubelet.data[source["name"]][source["key"]]

    def _start(self, spec):
        variables = {variable["name"]: self._value(variable) for variable in spec["env"]}
        words = spec.get("command", Image().entrypoint) + spec.get("args", [])
        command = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word) for word in words]
        if spec["image"].startswith("firn:"):
            variables = Image().variables | variables
        mounts = list(self._kubelet.image_mounts)
        for mount in spec["volumeMounts"]:
            mounts += bind(self.volumes[mount["name"]], mount["mountPath"], writable=True)
        user = f"{self._security['runAsUser']}:{self._security['runAsGroup']}"
        return Container(self._kubelet.lab, self.host, mounts, user, variables, command)
