source: ru
kind: certificate
columns: {number: Номер, status: Статус, valid_until: До}
