import service

service.restart()
