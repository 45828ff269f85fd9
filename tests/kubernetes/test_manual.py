"""The commands of docs/kubernetes.md, as they are written, against the control plane."""

import json
import re
import shutil

from cluster import MANIFESTS, Namespace, client_environment
from harness import ROOT, strict_json
from pages import blocks_of

PAGE = "docs/kubernetes.md"
NEEDS_A_KUBELET = re.compile(r"kubectl (logs|exec) ")


def make_files(folder):
    shutil.copytree(MANIFESTS, folder, dirs_exist_ok=True)
    (folder / "deploy").symlink_to(ROOT / "deploy")
    (folder / "key.txt").write_text("made-up")
    values = re.search(r"(?s)```yaml\n(# load.yaml.*?)```", (ROOT / PAGE).read_text())[1]
    (folder / "load.yaml").write_text(values)


def follow(lab, namespace, block):
    config = strict_json((namespace.cluster.folder / "kubeconfig").read_text())
    config["contexts"][0]["context"]["namespace"] = namespace.name
    (lab.folder / "kubeconfig").write_text(json.dumps(config))
    env = client_environment(lab.folder) | {"IMAGE": "throng:local"}
    for command in block:
        if awaited := re.match(r"kubectl wait job/(\S+)", command.text):
            (pod,) = namespace.pods(awaited[1], 1)
            namespace.report_running(pod)
        if command.text.startswith("kubectl delete"):
            namespace.report_exit(pod, 0)
        if not NEEDS_A_KUBELET.search(command.text):
            shell = "bash", "-euo", "pipefail", "-c", command.text
            lab.start("env", "-i", *map("=".join, env.items()), *shell).wait()


def test_its_commands_run(lab, cluster):
    make_files(lab.folder)
    jobs = []
    for block in blocks_of(PAGE):
        if any(re.match("helm install|kubectl apply", command.text) for command in block):
            namespace = Namespace(cluster)
        follow(lab, namespace, block)
        jobs.append(sorted(namespace.objects("jobs")))
    assert jobs == [["load-1-master", "load-1-workers"]] * 3 + [
        ["throng-1-master", "throng-1-workers"]
    ]
