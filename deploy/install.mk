# The man page, the completions, and the two ways to install. The Makefile includes this.

.PHONY: install uninstall deb

ZSH_FOLDER ?= site-functions
SHARE = $(DESTDIR)$(PREFIX)/share
PROGRAM_PATH = "$(DESTDIR)$(PREFIX)/bin/throng"
MAN_PATH = "$(SHARE)/man/man1/throng.1"
BASH_PATH = "$(SHARE)/bash-completion/completions/throng"
ZSH_PATH = "$(SHARE)/zsh/$(ZSH_FOLDER)/_throng"
FISH_PATH = "$(SHARE)/fish/vendor_completions.d/throng.fish"
MANUAL_PATH = "$(SHARE)/doc/throng"
# They keep their places, so that the links between them hold.
MANUAL = README.md docs config $(addprefix deploy/,grafana helm/throng kubernetes slurm systemd)

$(BUILD)/describe: $(BUILD)/obj/cli/describe/main.o $(BUILD)/libthrong.a
	$(LINK)

$(BUILD)/share/throng.1: $(BUILD)/describe
	@mkdir -p $(@D)
	$< man > $@

$(BUILD)/share/throng.%: $(BUILD)/describe cli/describe/completion.%
	@mkdir -p $(@D)
	$< $* > $@ && cat cli/describe/completion.$* >> $@

# sudo drops the user's CFLAGS, which must not cause a rebuild. What does need building is built by
# that user, who could not replace root's files later.
BUILD_OWNER = $(shell stat -c %u $(firstword $(wildcard $(BUILD)) $(dir $(BUILD))) 2>/dev/null)
AS_OWNER = $(if $(filter 0:$(SUDO_UID),$(shell id -u):$(BUILD_OWNER)),\
	$(if $(SUDO_USER),runuser -u $(SUDO_USER) --))

install: ## Copy the program, man page, completions and manual to $(DESTDIR)$(PREFIX)
	@$(MAKE) -s --question ANY_FLAGS=yes all || $(AS_OWNER) $(MAKE) $(AGAIN) all
	install -D -m 755 $(BUILD)/throng $(PROGRAM_PATH)
	install -D -m 644 $(BUILD)/share/throng.1 $(MAN_PATH)
	install -D -m 644 $(BUILD)/share/throng.bash $(BASH_PATH)
	install -D -m 644 $(BUILD)/share/throng.zsh $(ZSH_PATH)
	install -D -m 644 $(BUILD)/share/throng.fish $(FISH_PATH)
	@find $(MANUAL) -type f | while read -r file; do \
		install -D -m 644 "$$file" $(MANUAL_PATH)/"$$file" || exit; done
	@sed -i 's|=/usr/local/bin/|=$(PREFIX)/bin/|' $(MANUAL_PATH)/deploy/systemd/*.service
	@echo The manual is in $(MANUAL_PATH).

uninstall: ## Remove them from there
	rm -f $(PROGRAM_PATH) $(MAN_PATH) $(BASH_PATH) $(ZSH_PATH) $(FISH_PATH)
	rm -rf $(MANUAL_PATH)

deb: ## * Build a Debian package, in build/
	@scripts/packages.sh install build deb
	@deploy/debian/build.sh $(BUILD) $(MAKE) -s $(AGAIN)
