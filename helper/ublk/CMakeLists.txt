# SPDX-License-Identifier: GPL-2.0-only
# What the other commands need to show a ublk device.
add_library(trueno_ublk_status STATIC status.cpp)
