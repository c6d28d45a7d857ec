#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Trace functions whose calls are not at the symbol, or not in the file, of their name.
. ./lib.sh

private_libc
libc=/run/lib/libc.so.6
names=("$libc":{memcpy,strlen,open,open64,pthread_spin_lock,'tim?'})
names+=("$libc":pthread_cond_signal{,@@GLIBC_2.3.2,@GLIBC_2.2.5})
func libc "${names[@]}" -- env LD_LIBRARY_PATH=/run/lib ./names libc 1000

cp names-stripped /run/linked
cp names.debug /run
mkdir /run/{upper,work,alone}
cp names-stripped /run/alone/by-id
id=$(readelf -n names | sed -n 's/.*Build ID: //p')
mount -t overlay -o lowerdir=/usr/lib,upperdir=/run/upper,workdir=/run/work none /usr/lib
install -D names.debug "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
func copies ./names:{scaled,split} /run/{linked,alone/by-id}:copies /run/names.debug:scaled -- \
	sh -c './names copies; /run/linked copies; /run/alone/by-id copies' >/dev/null

refused inlined bpfpmu func ./names:folded -- true
refused import bpfpmu func ./names:memcpy -- true
refused cold bpfpmu func ./throw:checked.cold -- true
refused prefix bpfpmu func ./flow:locked_out -- true
refused vdso bpfpmu func $libc:time -- true
refused module bpfpmu func ./subject.ko:subject_leaf -- true
