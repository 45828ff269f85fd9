# The targets that check this folder. The Makefile includes it.

.PHONY: manifests test-kubernetes test-image test-package

DEPLOY_TOOLS = scripts/kubernetes_tools.sh $(BUILD)/kubernetes

manifests: ## * Write deploy/kubernetes from the Helm chart
	folder=$$($(DEPLOY_TOOLS) helm) && PATH="$$PATH:$$folder" deploy/helm/render.sh deploy/kubernetes

test-kubernetes: ## * Test the chart against a real API server; running its pods needs root
	@scripts/packages.sh install build test
	@scripts/venv.sh $(VENV) tests/requirements.txt tests/requirements-deploy.txt
	@$(MAKE) -s $(AGAIN) all
	folder=$$($(DEPLOY_TOOLS) etcd helm kube-apiserver kube-controller-manager kubectl) && \
		PATH="$$PATH:/usr/sbin:$$folder" $(PYTEST) tests/kubernetes

test-image: ## * Test the Dockerfile, and the Compose, systemd and Slurm files; needs root
	@scripts/packages.sh install build test image
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all
	folder=$$($(DEPLOY_TOOLS) docker-compose) && \
		PATH="$$PATH:/usr/sbin:$$folder" $(PYTEST) tests/image

test-package: ## * Test the README's set-up, both ways to install and the completions; needs root
	@scripts/packages.sh install build test package
	@scripts/venv.sh $(VENV) tests/requirements.txt
	@$(MAKE) -s $(AGAIN) all $(BUILD)/tools/describe_sample
	PATH="$$PATH:/usr/sbin" $(PYTEST) tests/package
