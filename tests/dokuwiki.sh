#!/bin/sh
# Serves a copy of Debian's DokuWiki from the folder $1 on the port $2. Only the user ada may edit.
set -eu
cd "$1"
cp -RL /usr/share/dokuwiki wiki 2>/dev/null || true
mkdir conf data
cp /etc/dokuwiki/*.conf /etc/dokuwiki/dokuwiki.php /etc/dokuwiki/license.php conf
(cd data && mkdir attic cache index locks log media media_attic media_meta meta pages tmp)
echo "<?php define('DOKU_CONF', '$1/conf/'); \$config_cascade = ['main' => ['default' => [DOKU_CONF . 'dokuwiki.php'], 'local' => [DOKU_CONF . 'local.php']]];" > wiki/inc/preload.php
echo "<?php \$conf['savedir'] = '$1/data'; \$conf['useacl'] = 1; \$conf['updatecheck'] = 0; \$conf['dnslookups'] = 0;" > conf/local.php
printf '* @ALL 1\n* @user 8\n' > conf/acl.auth.php
php -r 'echo "ada:", password_hash("c0ffee &tea", PASSWORD_BCRYPT), ":Ada:ada@example.com:user\n";' > conf/users.auth.php
exec php -S "127.0.0.1:$2" -t wiki
