# SPDX-License-Identifier: GPL-2.0-only
# Makes probed.h, which holds TZ_HAVE_NAME, 1 or 0, for each PROBE_NAME in probes.c.
#
# A probe is compiled as if the answer were yes, and failing that, as if it were no. If neither
# compiles, the kernel is one that compat.h does not know, or the compiler is broken: the build
# stops. TRUENO_WITHOUT lists probes to answer no, to test a fallback on a kernel that has both.

probes := $(shell sed -n 's/^.ifdef PROBE_//p' $(src)/probes.c)
# Headers declare these even where modules cannot have them. Each gets a TZ_EXPORTS_name.
probed-exports := LZ4_resetStreamHC
probe-answers := $(probes:%=probed/%.h)

ifneq ($(filter-out $(probes),$(TRUENO_WITHOUT)),)
$(error TRUENO_WITHOUT: there is no probe $(filter-out $(probes),$(TRUENO_WITHOUT)))
endif

try-probe = $(CC) $(c_flags) -DPROBE_$* -DHAVE=$(1) -c -o $(@:.h=.o) $< 2>>$(@:.h=.log)

quiet_cmd_probe = PROBE   $*
      cmd_probe = : $(KERNELRELEASE) >$(@:.h=.log); \
	if $(call try-probe,1); then have=$(if $(filter $*,$(TRUENO_WITHOUT)),0,1); \
	elif $(call try-probe,0); then have=0; \
	else \
		cat $(@:.h=.log) >&2; \
		echo "trueno_zram: probe $* knows no form of this interface in Linux $(KERNELRELEASE)" >&2; \
		exit 1; \
	fi; \
	echo "$(pound)define TZ_HAVE_$* $$have" >$@

$(addprefix $(obj)/,$(probe-answers)): $(obj)/probed/%.h: $(src)/probes.c FORCE
	$(call if_changed_dep,probe)

# Left alone when no answer changes, so that nothing is compiled again.
filechk_probed = cat $(filter %.h,$^); \
	for name in $(probed-exports); do \
		echo "$(pound)define TZ_EXPORTS_$$name $$(grep -cw $$name $<)"; \
	done

$(obj)/probed.h: $(objtree)/Module.symvers $(addprefix $(obj)/,$(probe-answers)) FORCE
	$(call filechk,probed)

targets += $(probe-answers)
clean-files += probed probed.h
